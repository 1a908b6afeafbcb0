import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_path=__commonJS({"builtin:node:path"(exports,module){module.exports=__require("node:path")}});export{require_node_path};
