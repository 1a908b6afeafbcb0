import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_buffer=__commonJS({"builtin:node:buffer"(exports,module){module.exports=__require("node:buffer")}});export{require_node_buffer};
