import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_crypto=__commonJS({"builtin:node:crypto"(exports,module){module.exports=__require("node:crypto")}});export{require_node_crypto};
