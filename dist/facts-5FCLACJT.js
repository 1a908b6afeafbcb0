import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{eventValue,factsOf,kindOf,structured}from"./chunk-DKXPP35J.js";import"./chunk-D33OBJGE.js";import"./chunk-SDEDD4ZK.js";import"./chunk-VOJSUYMN.js";import"./chunk-V4FZX3SB.js";export{eventValue,factsOf,kindOf,structured};
