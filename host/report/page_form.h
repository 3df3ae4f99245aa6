#pragma once

#include <string_view>

namespace gaussid {

// A Mustache template. Only our own mark, figures and base-64 pictures go in unescaped.
inline constexpr std::string_view kPageForm = R"html(<!DOCTYPE html>
{{{mark}}}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gaussid: {{title}}</title>
<style>
body { font: 14px/1.45 system-ui, Helvetica, Arial, sans-serif; color: #1a1a1a; background: #fff; max-width: 1180px;
  margin: 0 auto; padding: 20px; overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 0 0 12px }
h1 small { font-size: inherit; font-weight: normal; color: #666 }
h2 { font-size: 17px; margin: 24px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #ccc }
p { margin: 6px 0; color: #555 }
dl { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: 2px 16px; margin: 0 }
dt { color: #555 }
dd { margin: 0; max-height: 12em; overflow-y: auto }
.tables { display: flex; flex-wrap: wrap; gap: 14px 40px; align-items: flex-start; overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
caption { text-align: left; font-weight: 600; padding: 0 9px 2px }
th, td { padding: 2px 9px; text-align: right; border-bottom: 1px solid #e6e6e6 }
th { font-weight: normal; color: #555; border-color: #999 }
.words { text-align: left }
.bar { width: 260px; background: linear-gradient(90deg, #b9d9ec var(--share), transparent 0) }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(330px, 100%), 1fr)); gap: 14px; margin-top: 18px }
.figures:empty { display: none }
figure { margin: 0 }
figure svg { display: block; width: 100%; height: auto }
figcaption { text-align: center; color: #555 }
.rows { display: flex; flex-direction: column; margin-top: 8px }
.row { display: none; gap: 16px; padding: 8px 0; border-top: 1px solid #e6e6e6 }
.row.spaced, .switch:checked ~ .rows .row.worst { display: flex }
.switch:checked ~ .rows .row { display: none; order: var(--place) }
.about { flex: 0 0 170px; font-size: 12px; color: #555 }
.about b { display: block; font-size: 13px; color: #1a1a1a }
.matches { display: flex; flex-wrap: wrap; gap: 6px }
.tile { flex: none; width: min-content; min-width: 56px; font-size: 11px; line-height: 1.35; text-align: center;
  border: 2px solid #bbb; border-radius: 3px; align-self: flex-start }
.tile img { display: block; margin: 0 auto }
.tile span { display: block; width: 0; min-width: 100%; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
.tile .missing { min-width: max(100%, 72px); height: 60px; white-space: normal; background: #f0f0f0; color: #555 }
.query { border-color: #1a1a1a }
.right { border-color: #00714f }
.wrong { border: 2px dashed #b54400 }
.right .sign { background: #00714f; color: #fff; font-weight: bold }
.wrong .sign { color: #b54400 }
footer { margin-top: 24px; color: #666; font-size: 12px }
@media (max-width: 700px) { .row { flex-wrap: wrap } .about { flex-basis: 100% } }
@media print { .row, figure { break-inside: avoid } }
</style>
</head>
<body>
<h1><small>gaussid</small> {{title}}</h1>
<dl>
{{#facts}}
<dt>{{name}}</dt><dd>{{value}}</dd>
{{/facts}}
{{#notes}}
<dt>note</dt><dd>{{.}}</dd>
{{/notes}}
</dl>
{{#sections}}
<section>
<h2>{{heading}}</h2>
{{#remark}}<p>{{.}}</p>{{/remark}}
<div class="tables">
{{#tables}}
<table>{{#caption}}<caption>{{.}}</caption>{{/caption}}
<tr>{{#head}}<th{{#words}} class="words"{{/words}}>{{text}}</th>{{/head}}</tr>
{{#body}}
<tr>{{#cells}}<td{{#words}} class="words"{{/words}}{{#hint}} title="{{.}}"{{/hint}}{{#shade}} style="background: rgba(0, 114, 178, {{.}})"{{/shade}}{{#bar}} class="bar" style="--share: {{.}}%"{{/bar}}>{{text}}</td>{{/cells}}</tr>
{{/body}}
</table>
{{/tables}}
</div>
<div class="figures">{{#figures}}
<figure>{{{svg}}}<figcaption>{{caption}}</figcaption></figure>
{{/figures}}</div>
{{#listing}}
{{#selection}}<p>{{.}}</p>{{/selection}}
<input type="checkbox" class="switch" id="worst-{{number}}"{{#worst_first}} checked{{/worst_first}}>
<label for="worst-{{number}}">Worst queries first</label>
<div class="rows">
{{#rows}}
<div class="row{{#spaced}} spaced{{/spaced}}{{#worst}} worst" style="--place: {{.}}{{/worst}}">
{{#query}}
<div class="about"><b>{{verdict}}</b>{{file}}</div>
<div class="tile query" title="{{path}}">{{#picture}}<img alt="{{file}}" src="data:image/jpeg;base64,{{{.}}}">{{/picture}}{{^picture}}<span class="missing">{{file}}</span>{{/picture}}<span>query</span><span class="identity">{{identity}}</span>{{#camera}}<span>cam {{.}}</span>{{/camera}}</div>
{{/query}}
<div class="matches">
{{#matches}}
<div class="tile{{#right}} right{{/right}}{{#wrong}} wrong{{/wrong}}" title="{{identity}}: {{path}}">{{#picture}}<img alt="{{file}}" src="data:image/jpeg;base64,{{{.}}}">{{/picture}}{{^picture}}<span class="missing">{{file}}</span>{{/picture}}{{#right}}<span class="sign">✓ right</span>{{/right}}{{#wrong}}<span class="sign">✗ wrong</span>{{/wrong}}<span class="identity">{{identity}}</span>{{#camera}}<span>cam {{.}}</span>{{/camera}}<span>{{distance}}</span></div>
{{/matches}}
</div>
</div>
{{/rows}}
</div>
{{/listing}}
</section>
{{/sections}}
<footer>Made by gaussid {{version}}.</footer>
</body>
</html>
)html";

}  // namespace gaussid
