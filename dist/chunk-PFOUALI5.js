import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
var SIDES=["baseline","candidate"];function isFault(run){return run.error!==void 0&&run.error.kind!=="agent"}export{SIDES,isFault};
