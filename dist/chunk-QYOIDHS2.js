import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_net=__commonJS({"builtin:node:net"(exports,module){module.exports=__require("node:net")}});export{require_node_net};
