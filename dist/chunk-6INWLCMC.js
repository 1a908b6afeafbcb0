import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_stream=__commonJS({"builtin:node:stream"(exports,module){module.exports=__require("node:stream")}});export{require_node_stream};
