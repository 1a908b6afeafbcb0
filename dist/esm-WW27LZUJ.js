import{Decompress,ZstdErrorCode,decompress}from"./chunk-XSR6ZFQ3.js";import"./chunk-SORVOMMK.js";export{Decompress,ZstdErrorCode,decompress};
