import{require_posix}from"./chunk-3QF3DA6U.js";import"./chunk-SORVOMMK.js";export default require_posix();
