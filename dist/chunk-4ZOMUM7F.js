import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{plainText}from"./chunk-CITY46PW.js";function note(text){process.stderr.write(`${plainText(text)}
`)}function print(text){process.stdout.write(`${plainText(text)}
`)}function printJson(value){let escaped=char=>`\\u${char.charCodeAt(0).toString(16).padStart(4,"0")}`;process.stdout.write(`${JSON.stringify(value,null,2).replace(/#(?=#\[)|[\u007f-\u009f\u2028\u2029]/g,escaped)}
`)}export{note,print,printJson};
