import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{require_posix}from"./chunk-I2BPVA6J.js";import"./chunk-V4FZX3SB.js";export default require_posix();
