import{__commonJS,__require}from"./chunk-SORVOMMK.js";var require_node_http=__commonJS({"builtin:node:http"(exports,module){module.exports=__require("node:http")}});export{require_node_http};
