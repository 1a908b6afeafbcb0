import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_zlib=__commonJS({"builtin:node:zlib"(exports,module){module.exports=__require("node:zlib")}});export{require_node_zlib};
