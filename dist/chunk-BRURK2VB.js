import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_os=__commonJS({"builtin:node:os"(exports,module){module.exports=__require("node:os")}});export{require_node_os};
