import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{REAL_TOOLS}from"./chunk-GF6UJKIZ.js";import{readSuite,suiteIn}from"./chunk-MOUTYTK6.js";import"./chunk-EFU7SWN7.js";import"./chunk-KWMKXYVY.js";import"./chunk-6JUXEUYA.js";import"./chunk-76BIDB2S.js";import"./chunk-YAPQZEDX.js";import"./chunk-2OGAZOSL.js";import"./chunk-XISXZZBL.js";import"./chunk-MBZPKCBH.js";import"./chunk-OAAJ4P72.js";import{require_node_url}from"./chunk-O7JKEJEK.js";import"./chunk-IEOT6TIX.js";
import"./chunk-I2QROLWI.js";import{repositoryRoot}from"./chunk-HQBWSAR7.js";import"./chunk-4WFPUFI6.js";import{package_default}from"./chunk-IUYBBEQG.js";import"./chunk-JJ346GLS.js";import"./chunk-LVUOUENL.js";import"./chunk-SNGHHUEM.js";import"./chunk-PALMRF4Q.js";import"./chunk-6KBSDR23.js";import"./chunk-ALQOC77A.js";import"./chunk-IIHLWEPT.js";import"./chunk-DKXPP35J.js";import"./chunk-D33OBJGE.js";import{require_node_path}from"./chunk-GWFSC5PL.js";
import{print}from"./chunk-4ZOMUM7F.js";import"./chunk-M6OMFALV.js";import"./chunk-XDMUR26H.js";import{isRecord,tryJson}from"./chunk-SDEDD4ZK.js";import{readText}from"./chunk-FQS4IAZB.js";import{require_node_fs}from"./chunk-QUUCKREF.js";import"./chunk-CITY46PW.js";import"./chunk-7VDBQJGX.js";import{InputError}from"./chunk-VOJSUYMN.js";import{__toESM}from"./chunk-V4FZX3SB.js";var import_node_fs2=__toESM(require_node_fs(),1),import_node_path2=__toESM(require_node_path(),1),import_node_url=__toESM(require_node_url(),1);var pull_request_default=`# Gates every pull request. Make the job "gate" a required check.
name: passgate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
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

      # Baseline trials, if a workflow on the default branch stores them.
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
`;function pullRequestWorkflow(suite,secrets){let passed=secrets.map(name=>`          ${name}: \${{ secrets.${name} }}
`).join("");return pull_request_default.replaceAll(`\r
`,`
`).replace("evals/suite.yaml",()=>/^\w[\w./-]*$/.test(suite)?suite:JSON.stringify(suite)).replace(/ +environment: .*\n/,line=>passed&&line).replace(/ +env:\n.*\n/,()=>passed&&`        env:
${passed}`)}var import_node_fs=__toESM(require_node_fs(),1),import_node_path=__toESM(require_node_path(),1);var INSTALLS={python:{"uv.lock":"uv sync --frozen","poetry.lock":"poetry install","requirements.txt":"pip install -r requirements.txt","pyproject.toml":"pip install -e .","setup.py":"pip install -e ."},module:{"pnpm-lock.yaml":"pnpm install --frozen-lockfile","yarn.lock":"yarn install","package-lock.json":"npm ci","package.json":"npm install"}},MANIFESTS={python:["requirements.txt","pyproject.toml","setup.py"],module:["package.json"]},KEYS={OPENAI_API_KEY:/openai/i,ANTHROPIC_API_KEY:/anthropic|claude-agent/i};
function projectAt(folder,root){let folders=[folder];for(let last=folder;last.length>root.length;folders.push(last))last=(0,import_node_path.dirname)(last);for(let home of folders){let[found]=["python","module"].flatMap(kind=>projectIn(kind,home,folders)??[]).sort((a,b)=>b.secrets.length-a.secrets.length);if(found)return found}let names=folders.flatMap(each=>(0,import_node_fs.readdirSync)(each)),has=ending=>names.some(name=>ending.test(name));return{kind:has(/\.py$/)?"python":has(/\.[cm]?[jt]s$/)?
"module":"command",setup:void 0,secrets:[]}}function projectIn(kind,home,folders){let manifests=MANIFESTS[kind].map(name=>(0,import_node_path.join)(home,name)).filter(import_node_fs.existsSync);if(manifests.length===0)return;let text=manifests.map(path=>(0,import_node_fs.readFileSync)(path,"utf8")).join(`
`),[install]=Object.entries(INSTALLS[kind]).flatMap(([name,command])=>(/lock/.test(name)?folders.slice(folders.indexOf(home)):[home]).filter(each=>(0,import_node_fs.existsSync)((0,import_node_path.join)(each,name))).map(each=>({command,place:each}))),manifest=tryJson(text.trim()),builds=isRecord(manifest)&&isRecord(manifest.scripts)&&"build"in manifest.scripts,inFolder=(place,command)=>{let path=(0,import_node_path.relative)(folders[0]??"",place);return path?`(cd ${path} && ${command})`:command};
return{kind,setup:install&&[inFolder(install.place,install.command),...builds?[inFolder(home,"npm run build")]:[]].join(" && "),secrets:Object.entries(KEYS).flatMap(([key,sdk])=>sdk.test(text)?key:[])}}var PLACEHOLDER="The adapter does not call an agent yet.",HINT=["Model calls, tokens and tool calls are seen by themselves if the agent's SDK reads its base URL from the",'environment, or if it exports OpenTelemetry spans. Otherwise add "messages" or "tools" beside "output".'],hint=mark=>HINT.map(line=>`${mark} ${line}`).join(`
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
`}};function starterAdapter({kind}){return ADAPTERS[kind]}function starterSuite({kind,setup,secrets},schema){return`# yaml-language-server: $schema=${schema}
format: 1

agent:
  ${kind}: ${ADAPTERS[kind].entry}
  # Run once in each version's copy, which has no ignored files.
  ${setup?`setup: ${/^[\w ./&-]+$/.test(setup)?setup:JSON.stringify(setup)}`:"# setup: make"}
  timeout: 60s
  ${secrets.length>0?`secrets: [${secrets.join(", ")}]`:"# secrets: [OPENAI_API_KEY]"}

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
`},shown=path=>(0,import_node_path2.relative)(".",path);function write(path,text){let exists=(0,import_node_fs2.existsSync)(path);exists||((0,import_node_fs2.mkdirSync)((0,import_node_path2.dirname)(path),{recursive:!0}),(0,import_node_fs2.writeFileSync)(path,text)),print(`${exists?"Kept ":"Wrote"} ${shown(path)}`)}async function init(given){if(/\.ya?ml$/.test(given))throw new InputError(`init takes a folder, not a file. Try: passgate init ${(0,import_node_path2.dirname)(given)}`);let existing=(0,import_node_path2.resolve)(
given);for(;!(0,import_node_fs2.existsSync)(existing);)existing=(0,import_node_path2.dirname)(existing);let root=await repositoryRoot(existing);(0,import_node_fs2.mkdirSync)(given,{recursive:!0});let folder=(0,import_node_fs2.realpathSync)(given),found=suiteIn(folder),suite=found??(0,import_node_path2.join)(folder,"passgate.yaml"),project=projectAt(folder,root),adapter=starterAdapter(project);write(suite,starterSuite(project,(0,import_node_path2.relative)(folder,(0,import_node_path2.join)(root,ACTION,
"dist/suite.schema.json")))),found||write((0,import_node_path2.join)(folder,adapter.file),adapter.text);let{agent}=await readSuite(suite),gated=!(0,import_node_fs2.existsSync)((0,import_node_path2.join)(root,WORKFLOW))||readText((0,import_node_path2.join)(root,WORKFLOW)).includes((0,import_node_path2.relative)(root,suite));write((0,import_node_path2.join)(root,WORKFLOW),pullRequestWorkflow((0,import_node_path2.relative)(root,suite),agent?.secrets??[])),copyAction((0,import_node_path2.join)(root,
ACTION));let tool=/\b(uv|poetry|pnpm)\b/.exec(agent?.setup??"")?.[1],steps=[!found&&`Call your agent in ${shown((0,import_node_path2.join)(folder,adapter.file))}, and put your own cases in ${shown(suite)}.`,`See one trial: passgate try ${shown(folder)}`.trim(),agent?.secrets.length&&`On GitHub, add ${agent.secrets.join(" and ")} to an environment named evals.`,!gated&&`Add a job for this suite to ${WORKFLOW}, which does not name it.`,tool&&`Add a step that installs ${tool} to ${WORKFLOW}.`,"Comm\
it these files, and open a pull request."].filter(Boolean);print(`
Next:
${steps.map((step,index)=>`  ${index+1}. ${step}`).join(`
`)}

${REAL_TOOLS}`)}function copyAction(target){let dist=(0,import_node_path2.dirname)((0,import_node_url.fileURLToPath)(import.meta.url));if((0,import_node_fs2.existsSync)(target)&&((0,import_node_fs2.existsSync)((0,import_node_path2.join)(target,".git"))||(0,import_node_fs2.realpathSync)(target)===(0,import_node_path2.dirname)(dist))){print(`Kept  ${shown(target)}`);return}(0,import_node_fs2.rmSync)((0,import_node_path2.join)(target,"dist"),{recursive:!0,force:!0}),(0,import_node_fs2.cpSync)(dist,
(0,import_node_path2.join)(target,"dist"),{recursive:!0,filter:path=>path!==(0,import_node_path2.join)(dist,"types")});for(let name of["action.yml","LICENSE"])(0,import_node_fs2.cpSync)((0,import_node_path2.join)(dist,"..",name),(0,import_node_path2.join)(target,name));for(let[name,text]of Object.entries(ACTION_FILES))(0,import_node_fs2.writeFileSync)((0,import_node_path2.join)(target,name),text);print(`Wrote ${shown(target)} (passgate ${package_default.version})`)}export{init};
