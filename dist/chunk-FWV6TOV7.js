import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_events=__commonJS({"builtin:node:events"(exports,module){module.exports=__require("node:events")}});export{require_node_events};
