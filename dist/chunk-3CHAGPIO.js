import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
function layered(under,over){return{...under,...over,tolerance:{...under?.tolerance,...over.tolerance}}}export{layered};
