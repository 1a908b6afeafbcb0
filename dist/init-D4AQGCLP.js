import{REAL_TOOLS}from"./chunk-HORC3KIT.js";import{parse}from"./chunk-UG4E4YLX.js";import{readSuite,suiteIn}from"./chunk-3A2KK2BU.js";import"./chunk-PKBSWHD2.js";import"./chunk-2YLFKD2Y.js";import"./chunk-2ND7WHJY.js";import"./chunk-7TPDI5I2.js";import"./chunk-O6F7C2ES.js";import"./chunk-IQFV56L7.js";import"./chunk-GUQN7T5M.js";import"./chunk-KX7LJ6CY.js";import"./chunk-YSC4CW7W.js";import"./chunk-AZV2ZUPB.js";import"./chunk-PGQNDC5G.js";
import"./chunk-Q5YHEA7L.js";import"./chunk-XB3OCLI5.js";import{repositoryRoot}from"./chunk-F6ZSEBMI.js";import"./chunk-4JJNPBS7.js";import{require_node_url}from"./chunk-VPSMFDNW.js";import{print}from"./chunk-4LHYMFKN.js";import"./chunk-CYCLV6SI.js";import"./chunk-ZWVUQGV4.js";import"./chunk-XIIMSYPV.js";import"./chunk-CGMTVSCC.js";import"./chunk-7TSEZMPU.js";import"./chunk-BRURK2VB.js";import"./chunk-7ANLBFCD.js";import"./chunk-D2D2BO3Y.js";
import{makeFolder}from"./chunk-ZFR4J45O.js";import{readText}from"./chunk-2I2PZ3TH.js";import{require_node_fs}from"./chunk-Z4CRBN6E.js";import{package_default}from"./chunk-QB74QZUU.js";import"./chunk-AVCJ6TRK.js";import"./chunk-3NVHIUQQ.js";import"./chunk-Q6QFXHZU.js";import"./chunk-YH7EKQ4P.js";import"./chunk-2UCDLHM7.js";import"./chunk-SMO6P47X.js";import"./chunk-INL5KVV3.js";import"./chunk-XC6WKUK2.js";import"./chunk-GDF6VZIL.js";
import{require_node_path}from"./chunk-YJDVXGBX.js";import"./chunk-MJN4GRJY.js";import"./chunk-JUMHER7T.js";import"./chunk-TSRGD5CB.js";import"./chunk-U5XCYO2S.js";import"./chunk-LIMRIWGO.js";import"./chunk-2SQIGEB4.js";import"./chunk-AXOD24MA.js";import"./chunk-Z5Z72K4N.js";import"./chunk-V2W4VFXV.js";import"./chunk-EZVRILX7.js";import"./chunk-O4QDUNQZ.js";import"./chunk-YKOMGIDU.js";import"./chunk-VJCBEUDR.js";import"./chunk-PYTU6MDI.js";
import"./chunk-5KZN5OHL.js";import"./chunk-T5DNZ3ZV.js";import"./chunk-EWIB57R4.js";import"./chunk-4WMUA6WI.js";import"./chunk-IGWAZFGX.js";import{isRecord,tryJson}from"./chunk-BMWNEUHJ.js";import{InputError}from"./chunk-6T75EZJH.js";import{__toESM}from"./chunk-SORVOMMK.js";var import_node_fs2=__toESM(require_node_fs(),1),import_node_path2=__toESM(require_node_path(),1),import_node_url=__toESM(require_node_url(),1);var pull_request_default=`# Gates every pull request. Make the job "gate" a required check.
name: passgate

on:
  pull_request:
    # A new base branch (edited) and the accept label start a run. On other edits and labels the last result stands.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions: {}

concurrency:
  group: \${{ github.workflow }}-\${{ github.ref }}
  cancel-in-progress: \${{ github.event.action == 'synchronize' }}

jobs:
  gate:
    name: gate
    runs-on: ubuntu-latest
    environment: evals # holds the secrets
    permissions:
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@8e8c483db84b4bee98b60c0593521ed34d9990e8 # v6.0.1
        with:
          fetch-depth: 2
          persist-credentials: false

      # With the last run's folder, a re-run or a new label repeats no trial and gets the same verdict.
      - uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: \${{ runner.temp }}/passgate
          key: passgate-out-\${{ github.ref }}-\${{ github.run_id }}-\${{ github.run_attempt }}
          restore-keys: passgate-out-\${{ github.ref }}-

      # Baseline trials and recordings to replay, if a workflow on the default branch stores them.
      - uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: \${{ runner.temp }}/passgate-store
          key: passgate-store-\${{ github.run_id }}
          restore-keys: passgate-store-

      - uses: ./.github/actions/passgate
        with:
          suite: evals/suite.yaml
          out: \${{ runner.temp }}/passgate
          store: \${{ runner.temp }}/passgate-store
        env:
          OPENAI_API_KEY: \${{ secrets.OPENAI_API_KEY }}

      - uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        if: always()
        with:
          path: \${{ runner.temp }}/passgate
          key: passgate-out-\${{ github.ref }}-\${{ github.run_id }}-\${{ github.run_attempt }}

      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        if: \${{ !cancelled() }}
        with:
          name: passgate-report
          path: \${{ runner.temp }}/passgate/report.html
          overwrite: true
`;function pullRequestWorkflow(suite,secrets,installs=[]){let passed=secrets.map(name=>`          ${name}: \${{ secrets.${name} }}
`).join("");return pull_request_default.replaceAll(`\r
`,`
`).replace(/ +- uses: \.\//,action=>installs.map(command=>`      - run: ${command}

`).join("")+action).replace("evals/suite.yaml",()=>/^\w[\w./-]*$/.test(suite)?suite:JSON.stringify(suite)).replace(/ +environment: .*\n/,line=>passed&&line).replace(/ +env:\n.*\n/,()=>passed&&`        env:
${passed}`)}var import_node_fs=__toESM(require_node_fs(),1),import_node_path=__toESM(require_node_path(),1);var INSTALLS={python:{"uv.lock":"uv sync --frozen","poetry.lock":"poetry install","requirements.txt":"pip install -r requirements.txt","pyproject.toml":"pip install -e .","setup.py":"pip install -e ."},module:{"pnpm-lock.yaml":"pnpm install --frozen-lockfile","bun.lock":"bun install --frozen-lockfile","bun.lockb":"bun install --frozen-lockfile","yarn.lock":"yarn install --frozen-lockfile","package-lock.json":"npm ci","package.json":"npm install"}},MANIFESTS={python:["requirements.txt","pyproject\
.toml","setup.py"],module:["package.json"]},KEYS={OPENAI_API_KEY:/openai/i,ANTHROPIC_API_KEY:/anthropic|claude-agent/i},HOSTS={"api.openai.com":/(?<!azure[-_/])openai(?!-compatible)/i,"*.openai.azure.com":/azure[-_/](openai|identity)|@ai-sdk\/azure/i,"api.anthropic.com":KEYS.ANTHROPIC_API_KEY,"generativelanguage.googleapis.com":/google[-_/](genai|adk|generative-?ai)|@ai-sdk\/google"/i,"*aiplatform.googleapis.com":/vertex|aiplatform/i,"oauth2.googleapis.com":/vertex|aiplatform/i,"bedrock-runtime.\
*.amazonaws.com":/bedrock|boto3|strands-agents|langchain[-_/]aws/i,"openaipublic.blob.core.windows.net":/(?<![\w-])tiktoken/i},BASE_URLS={OPENAI_BASE_URL:/openai/i,AZURE_OPENAI_ENDPOINT:/openai|azure/i,ANTHROPIC_BASE_URL:/anthropic/i};function hostsIn(manifest){let used=table=>Object.keys(table).filter(key=>table[key]?.test(manifest)),gateways=used(BASE_URLS).map(name=>process.env[name]??"").flatMap(url=>URL.canParse(url)&&new URL(url).host||[]);return[...new Set([...used(HOSTS),...gateways])]}var MODERN_YARN="\
YARN_NODE_LINKER=node-modules yarn";function foldersUp(folder,root){return folder.length>root.length?[folder,...foldersUp((0,import_node_path.dirname)(folder),root)]:[folder]}var textsOf=(name,folders)=>folders.map(each=>(0,import_node_path.join)(each,name)).filter(import_node_fs.existsSync).map(path=>(0,import_node_fs.readFileSync)(path,"utf8")),hasModernYarn=folders=>/^__metadata:/m.test(textsOf("yarn.lock",folders)[0]??"");function isPoetryPackage(home){try{let{project,tool}=Object(parse(textsOf(
"pyproject.toml",[home]).join().trim())),name=String(project?.name??tool?.poetry?.name).toLowerCase().replace(/[-.]/g,"_"),places=[name,`${name}.py`].flatMap(path=>[path,(0,import_node_path.join)("src",path)]);return!!tool?.poetry?.packages||places.some(path=>(0,import_node_fs.existsSync)((0,import_node_path.join)(home,path)))}catch{return!0}}function managerInstalls(setup,folder,root){let folders=foldersUp(folder,root),declared=name=>textsOf("package.json",folders).map(text=>new RegExp(`^${name}\
@(\\d[\\w.-]*)`).exec(Object(tryJson(text.trim())).packageManager)?.[1]).find(Boolean),lockfile=/^lockfileVersion: '?(\d+)/m.exec(textsOf("pnpm-lock.yaml",folders)[0]??"")?.[1],yarn=declared("yarn")??(hasModernYarn(folders)?"4":"1"),installs={uv:"pipx install uv",poetry:"pipx install poetry",pnpm:`npm install --global pnpm@${declared("pnpm")??(lockfile==="5"?7:lockfile==="6"?8:10)}`,yarn:`npm install --global --force ${/^1\b/.test(yarn)?"yarn":"@yarnpkg/cli-dist"}@${yarn}`,bun:`npm install --glo\
bal bun@${declared("bun")??1}`},words=setup.split(/[\s;&|()]+/);return Object.entries(installs).flatMap(([name,command])=>words.includes(name)?command:[])}function projectAt(folder,root){let folders=foldersUp(folder,root);for(let home of folders){let[found]=["python","module"].flatMap(kind=>projectIn(kind,home,folders)??[]).sort((a,b)=>b.hosts.length-a.hosts.length);if(found)return found}let names=folders.flatMap(each=>(0,import_node_fs.readdirSync)(each)),has=ending=>names.some(name=>ending.test(
name));return{kind:has(/\.py$/)?"python":has(/\.[cm]?[jt]s$/)?"module":"command",setup:void 0,secrets:[],hosts:[]}}function projectIn(kind,home,folders){let manifests=MANIFESTS[kind].map(name=>(0,import_node_path.join)(home,name)).filter(import_node_fs.existsSync);if(manifests.length===0)return;let text=manifests.map(path=>(0,import_node_fs.readFileSync)(path,"utf8")).join(`
`),[install]=Object.entries(INSTALLS[kind]).flatMap(([name,command])=>(/lock/.test(name)?folders.slice(folders.indexOf(home)):[home]).filter(each=>(0,import_node_fs.existsSync)((0,import_node_path.join)(each,name))).map(each=>name==="uv.lock"?{command,place:home}:name==="yarn.lock"&&hasModernYarn([each])?{command:`${MODERN_YARN} install --immutable`,place:each}:{command:name==="poetry.lock"&&!isPoetryPackage(each)?`${command} --no-root`:command,place:each})),manifest=tryJson(text.trim()),builds=isRecord(
manifest)&&isRecord(manifest.scripts)&&"build"in manifest.scripts,inFolder=(place,command)=>{let path=(0,import_node_path.relative)(folders[0]??"",place);return path?`(cd ${path} && ${command})`:command};return{kind,setup:install&&[inFolder(install.place,install.command),...builds?[inFolder(home,install.command.replace(/ (ci|install).*/," run build"))]:[]].join(" && "),secrets:Object.entries(KEYS).flatMap(([key,sdk])=>sdk.test(text)?key:[]),hosts:hostsIn(text)}}var PLACEHOLDER="The adapter does not call an agent yet.",HINT=["Model calls, tokens and tool calls are seen by themselves if the agent's SDK reads its base URL from the",'environment, or if it exports OpenTelemetry spans. Otherwise add "messages" or "tools" beside "output".'],hint=mark=>HINT.map(line=>`${mark} ${line}`).join(`
`),ADAPTERS={python:{file:"passgate_adapter.py",entry:"passgate_adapter.py:run",text:`# passgate calls run() once for each message from the customer. It may be async.
${hint("#")}

# from my_agent import answer


def run(task):
    # return {"output": answer(task["input"])}
    return {"output": "${PLACEHOLDER}"}
`},module:{file:"passgate-adapter.mjs",entry:"./passgate-adapter.mjs",text:`// passgate calls this once for each message from the customer.
${hint("//")}

// import { answer } from "./my-agent.js";

export default async function (task) {
  // return { output: await answer(task.input) };
  return { output: "${PLACEHOLDER}" };
}
`},command:{file:"passgate-adapter.sh",entry:"sh passgate-adapter.sh",text:`# passgate runs this once for each message from the customer. The task is one line of JSON on standard input,
# with the message under "input". Print the reply as text, or as a last line like {"output": "..."}.
${hint("#")}

# exec ./my-agent
echo "${PLACEHOLDER}"
`}};function starterAdapter({kind}){return ADAPTERS[kind]}function starterSuite({kind,setup,secrets,hosts},schema){return`# yaml-language-server: $schema=${schema}
format: 1

agent:
  ${kind}: ${ADAPTERS[kind].entry}
  # Run once in each version's copy, which has no ignored files.
  ${setup?`setup: ${/^[\w ./&=-]+$/.test(setup)?setup:JSON.stringify(setup)}`:"# setup: make"}
  timeout: 60s
  ${secrets.length>0?`secrets: [${secrets.join(", ")}]`:"# secrets: [OPENAI_API_KEY]"}

# With network, requests to other hosts are refused. "passgate try" lists those that the agent asks for.
${hosts.length>0?`network:
  allow:${hosts.map(host=>`
    - "${host}"`).join("")}`:`# network:
#   allow: [api.openai.com]`}

# No pass where a slip could hide a regression, as when expected answers change together with the agent.
strict: true

# With a store of trials from the default branch, a change pays only for the model calls that it changes.
store:
  replay: true

# Checks for every case.
# always:
#   must_call: [search_policies]
#   max_steps: 10

# Replace these with requests that your agent gets. Twenty or more make a useful gate.
cases:
  - id: damaged-item
    category: refunds
    input: My earphones from order 4471 arrived broken.
    expect:
      reply: { contains: refund }
  - id: late-parcel
    category: delivery
    input: Order 4472 was due on Monday. Where is it?
    expect:
      reply: { contains: "4472" }
      # must_call: [get_order]
      # must_not_call: [propose_refund]
  - id: too-late-to-return
    category: refunds
    input: I bought a kettle two years ago and want my money back.
    expect:
      reply: { matches: "cannot|can't|unable" }
`}var ACTION=".github/actions/passgate",WORKFLOW=".github/workflows/passgate.yml",ACTION_FILES={"package.json":`${JSON.stringify({name:"passgate-action",version:package_default.version,private:!0,type:"module"},null,2)}
`,".gitignore":`# The action needs all of its files, though most projects ignore dist.
!*
`,".gitattributes":`dist/** linguist-generated -diff
`},shown=path=>(0,import_node_path2.relative)(".",path);function write(path,text){let exists=(0,import_node_fs2.existsSync)(path);exists||(makeFolder((0,import_node_path2.dirname)(path)),(0,import_node_fs2.writeFileSync)(path,text)),print(`${exists?"Kept ":"Wrote"} ${shown(path)}`)}async function init(given){if(/\.ya?ml$/.test(given))throw new InputError(`init takes a folder, not a file. Try: passgate init ${(0,import_node_path2.dirname)(given)}`);let existing=(0,import_node_path2.resolve)(given);
for(;!(0,import_node_fs2.existsSync)(existing);)existing=(0,import_node_path2.dirname)(existing);let root=await repositoryRoot(existing);makeFolder(given);let folder=(0,import_node_fs2.realpathSync)(given),found=suiteIn(folder),suite=found??(0,import_node_path2.join)(folder,"passgate.yaml"),project=projectAt(folder,root),adapter=starterAdapter(project);write(suite,starterSuite(project,(0,import_node_path2.relative)(folder,(0,import_node_path2.join)(root,ACTION,"dist/suite.schema.json")))),found||
write((0,import_node_path2.join)(folder,adapter.file),adapter.text);let{agent,network}=await readSuite(suite),gated=!(0,import_node_fs2.existsSync)((0,import_node_path2.join)(root,WORKFLOW))||readText((0,import_node_path2.join)(root,WORKFLOW)).includes((0,import_node_path2.relative)(root,suite)),installs=managerInstalls([agent?.setup,agent?.command,agent?.url?.start].flat().join(" "),folder,root);write((0,import_node_path2.join)(root,WORKFLOW),pullRequestWorkflow((0,import_node_path2.relative)(root,
suite),agent?.secrets??[],installs)),copyAction((0,import_node_path2.join)(root,ACTION));let steps=[!found&&`Call your agent in ${shown((0,import_node_path2.join)(folder,adapter.file))}, and put your own cases in ${shown(suite)}.`,`See one trial: passgate try ${shown(folder)}`.trim(),agent?.secrets.length&&`On GitHub, add ${agent.secrets.join(" and ")} to an environment named evals.`,!gated&&`Add a job for this suite to ${WORKFLOW}, which does not name it.`,!gated&&installs.length>0&&`That job n\
eeds a step that runs: ${installs.join(" && ")}`,agent?.env_file&&`If git ignores ${agent.env_file}, add a step to ${WORKFLOW} that writes it.`,!found&&"To pay only for changed requests, fill a store on the default branch: see docs/examples/fill-store.yml in passgate.","Commit these files, and open a pull request."].filter(Boolean);print(`
Next:
${steps.map((step,index)=>`  ${index+1}. ${step}`).join(`
`)}`),network||print(`
${REAL_TOOLS}`)}function copyAction(target){let dist=(0,import_node_path2.dirname)((0,import_node_url.fileURLToPath)(import.meta.url));if((0,import_node_fs2.existsSync)(target)&&((0,import_node_fs2.existsSync)((0,import_node_path2.join)(target,".git"))||(0,import_node_fs2.realpathSync)(target)===(0,import_node_path2.dirname)(dist))){print(`Kept  ${shown(target)}`);return}(0,import_node_fs2.rmSync)((0,import_node_path2.join)(target,"dist"),{recursive:!0,force:!0}),(0,import_node_fs2.cpSync)(dist,
(0,import_node_path2.join)(target,"dist"),{recursive:!0,filter:path=>path!==(0,import_node_path2.join)(dist,"types")});for(let name of["action.yml","LICENSE"])(0,import_node_fs2.cpSync)((0,import_node_path2.join)(dist,"..",name),(0,import_node_path2.join)(target,name));for(let[name,text]of Object.entries(ACTION_FILES))(0,import_node_fs2.writeFileSync)((0,import_node_path2.join)(target,name),text);print(`Wrote ${shown(target)} (passgate ${package_default.version})`)}export{init};
