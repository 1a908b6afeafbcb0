import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_fs=__commonJS({"builtin:node:fs"(exports,module){module.exports=__require("node:fs")}});export{require_node_fs};
