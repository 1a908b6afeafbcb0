import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{decodeOtlp,fromOtlp,readOtlp,toOtlp}from"./chunk-HVASHMN2.js";import"./chunk-7TSEZMPU.js";import"./chunk-APTPP2PD.js";import"./chunk-IGWAZFGX.js";import"./chunk-BMWNEUHJ.js";import"./chunk-6T75EZJH.js";import"./chunk-SORVOMMK.js";export{decodeOtlp,fromOtlp,readOtlp,toOtlp};
