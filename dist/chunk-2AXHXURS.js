import{Markup,html}from"./chunk-JDEWHN3P.js";import{require_node_fs}from"./chunk-Z4CRBN6E.js";import{__toESM}from"./chunk-SORVOMMK.js";var import_node_fs=__toESM(require_node_fs(),1);function assets(...names){return names.map(name=>(0,import_node_fs.readFileSync)(new URL(name,import.meta.url),"utf8")).join("")}function pageHtml({title,css,allow,body}){return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'${allow&&new Markup(`; ${allow}`)}">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(css)}</style>
</head>
<body>
${body}
</body>
</html>
`.text}export{assets,pageHtml};
