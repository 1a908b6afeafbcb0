import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
var InputError=class extends Error{name="InputError"};function messageOf(error){return error instanceof Error?error.message:String(error)}function codeOf(error){return error instanceof Error&&"code"in error?String(error.code):void 0}export{InputError,messageOf,codeOf};
