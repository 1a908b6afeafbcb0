import{decodeProtobuf,encodeProtobuf,messagesIn}from"./chunk-PAFVAUZ3.js";import"./chunk-SORVOMMK.js";export{decodeProtobuf,encodeProtobuf,messagesIn};
