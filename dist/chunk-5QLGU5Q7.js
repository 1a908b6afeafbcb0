import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_https=__commonJS({"builtin:node:https"(exports,module){module.exports=__require("node:https")}});export{require_node_https};
