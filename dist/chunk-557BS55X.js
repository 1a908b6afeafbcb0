import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_v8=__commonJS({"builtin:node:v8"(exports,module){module.exports=__require("node:v8")}});export{require_node_v8};
