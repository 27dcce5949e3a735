// Serves many runs of gitlab-ci-local from one process: a line of JSON in, a line out.
//
// Its own code reads the configuration, evaluates rules and variables, orders the jobs and moves artifacts. What is
// replaced below is where it is known to differ from GitLab, or would need git, Docker or a network.
import {spawn} from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import {pathToFileURL} from "node:url";

/** The bundle as a module, without the command line at its end. Its names are minified, so they are found by use. */
async function load(bundle) {
    const text = fs.readFileSync(bundle, "utf8");
    const uses = {
        handler: /await ([\w$]+)\([\w$]+,new [\w$]+,[\w$]+\);let [\w$]+=[\w$]+\.getFailed/,
        Executor: /([\w$]+)\.getFailed\(/,
        Utils: /([\w$]+)\.rsyncTrackedFiles\(/,
        Job: /([\w$]+)\.illegalJobNames/,
        Validator: /([\w$]+)\.jsonSchemaValidation\(/,
        GitData: /([\w$]+)\.changedFiles\(/,
        Commander: /([\w$]+)\.runPipeline\(/,
    };
    const names = Object.entries(uses).map(([name, use]) => `${text.match(use)[1]} as ${name}`);
    const copy = path.join(process.env.HOME, "gitlab-ci-local.mjs");
    fs.writeFileSync(copy, `${text.slice(0, text.lastIndexOf('process.on("SIGINT"'))}\nexport {${names}};`);
    return import(pathToFileURL(copy));
}

const {handler, Executor, Utils, Job, Validator, GitData, Commander} = await load(process.argv[2]);
let run; // the request being served, and what it has given so far

GitData.init = async () => {
    const data = new GitData();
    Object.assign(data.commit, {REF_NAME: run.tag || run.branch, SHA: run.commit});
    Object.assign(data.remote, {host: "gitlab.invalid", group: "group", project: "project"});
    return data;
};
GitData.changedFiles = () => run.changed;
const changesMatch = Utils.evaluateRuleChanges;
Utils.evaluateRuleChanges = (...all) => run.changed === null || changesMatch.apply(Utils, all);
Utils.rsyncTrackedFiles = async () => {};
Utils.getTrackedFiles = async (folder) => files(folder);

const validated = new Set();
const validate = Validator.jsonSchemaValidation;
Validator.jsonSchemaValidation = (options) => {
    const key = JSON.stringify(options.gitLabCiConfig);
    if (!validated.has(key)) validate.call(Validator, options);
    validated.add(key);
};

function files(folder) {
    const entries = fs.existsSync(folder) ? fs.readdirSync(folder, {recursive: true, withFileTypes: true}) : [];
    return entries.filter((entry) => !entry.isDirectory()).map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)));
}

function seconds(duration) {
    const parts = [...String(duration ?? "1h").matchAll(/(\d+)\s*([dhms]?)/g)];
    return parts.reduce((sum, [, count, unit]) => sum + count * {d: 86400, h: 3600, m: 60, s: 1, "": 1}[unit], 0);
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Runs script items as the runner does: in one subshell, with errexit and pipefail, and an echo before each. */
function shell(job, items, variables, limit) {
    const image = Utils.expandText(job.jobData.image?.name ?? "", variables);
    const tags = (job.jobData.tags ?? []).map((tag) => Utils.expandText(tag, variables));
    const place = {HARNESS_JOB: job.name, HARNESS_LABEL: tags.join(" && "), HARNESS_IMAGE: image, HARNESS_WORKSPACE: job.workspace};
    const exports = Object.entries({...variables, CI_PROJECT_DIR: job.workspace}).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
    const check = variables.FF_ENABLE_BASH_EXIT_CODE_CHECK === "true" ? ['code=$?; if [ $code -ne 0 ]; then exit $code; fi'] : [];
    const lines = [
        ...exports.map(([name, value]) => `export ${name}=${quote(String(value))}`),
        ...items.flatMap((item) => [`echo ${quote(`$ ${item.trim().split("\n")[0]}`)}`, item.trim(), ...check]),
    ];
    const child = spawn("bash", image ? [] : ["-l"], {cwd: job.workspace, env: {...run.machine, ...place}, detached: true});
    child.stdin.end(`set -eo pipefail\n(eval ${quote(lines.join("\n"))}) </dev/null\nexit 0\n`);
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (run.log += data));
    const timer = setTimeout(() => {
        job.timedOut = true;
        process.kill(-child.pid, "SIGKILL");
    }, limit * 1000);
    return new Promise((resolve) => child.on("close", (status) => (clearTimeout(timer), resolve(status ?? 137))));
}

function mayRetry(retry, status) {
    const causes = [retry.when ?? (retry.exit_codes ? [] : "always")].flat();
    return causes.includes("always") || causes.includes("script_failure") || [retry.exit_codes].flat().includes(status);
}

const copyArtifactsOut = Job.prototype.copyArtifactsOut;
Object.assign(Job.prototype, {
    // A fresh checkout for each attempt, which after_script then shares.
    async execPreScripts(variables) {
        this.workspace = `${this.argv.cwd}/${this.argv.stateDir}/builds/${this.safeJobName}`;
        const retry = typeof this.jobData.retry === "object" ? this.jobData.retry : {max: this.jobData.retry};
        for (let left = retry.max ?? 0; ; left--) {
            fs.rmSync(this.workspace, {recursive: true, force: true});
            fs.mkdirSync(this.workspace, {recursive: true});
            for (const name of ["none", "empty"].includes(variables.GIT_STRATEGY) ? [] : run.tracked) {
                fs.cpSync(path.join(this.argv.cwd, name), path.join(this.workspace, name));
            }
            await this.copyCacheIn(this.writeStreams, variables);
            await this.copyArtifactsIn(this.writeStreams);
            const items = [...this.beforeScripts, ...this.scripts];
            const status = await shell(this, items, {...variables, CI_JOB_STATUS: "running"}, seconds(this.jobData.timeout));
            this._prescriptsExitCode = status;
            if (this.afterScripts.length && !this.timedOut) {
                const after = await shell(this, this.afterScripts, {...variables, CI_JOB_STATUS: status ? "failed" : "success"}, 300);
                if (variables.AFTER_SCRIPT_IGNORE_ERRORS === "false") this._prescriptsExitCode ||= after;
            }
            if (!this._prescriptsExitCode || !left || !mayRetry(retry, status)) break;
        }
        if (typeof this.allowFailure === "object") {
            this.allowFailure = [this.allowFailure.exit_codes].flat().includes(this._prescriptsExitCode);
        }
        run.jobs[this.name] = this._prescriptsExitCode ? "FAILURE" : "SUCCESS";
    },
    async execAfterScripts() {},
    async copyArtifactsOut(streams, variables) {
        const artifacts = this.jobData.artifacts;
        const unwanted = this._prescriptsExitCode ? "on_success" : "on_failure";
        if (!artifacts || (artifacts.when ?? "on_success") === unwanted) return;
        this.jobData.artifacts = {...artifacts, when: "always"};
        await copyArtifactsOut.call(this, streams, variables);
        const kept = files(`${this.argv.cwd}/${this.argv.stateDir}/artifacts/${this.safeJobName}`);
        run.artifacts.push(...kept.filter((name) => !name.startsWith(".gitlab-ci-reports/")));
    },
});

/** Whether `only` and `except` admit a job. gitlab-ci-local ignores them; only their `refs` are read here. */
function admitted({only, except, rules}, hasWorkflow) {
    const kind = run.event === "merge_request_event" ? "merge_requests" : run.tag ? "tags" : "branches";
    const names = [kind, {push: "pushes", schedule: "schedules", pipeline: "pipelines"}[run.event] ?? run.event];
    const ref = kind === "merge_requests" ? null : run.tag || run.branch;
    const holds = (entry) => names.includes(entry) || entry === ref || (ref && entry[0] === "/" && RegExp(entry.slice(1, -1)).test(ref));
    const refs = (policy) => (Array.isArray(policy) ? policy : policy?.refs);
    const wanted = refs(only) ?? (rules || (hasWorkflow && !only) ? names : ["branches", "tags"]);
    return wanted.some(holds) && !refs(except)?.some(holds);
}

// Jobs start one at a time, as soon as what they wait for has ended or has been skipped.
Commander.runPipeline = async (argv, parser) => {
    const workflow = parser.gitlabData.workflow?.rules;
    const variables = {...parser.jobs[0]._variables};
    if (workflow && Utils.getRulesResult({argv, cwd: argv.cwd, rules: workflow, variables}, parser.jobs[0].gitData).when === "never") return;
    const jobs = parser.jobs.filter((job) => job.when !== "never" && admitted(job.jobData, workflow));
    const waits = (job) => (job.needs ? Executor.getNeededToWaitFor(parser.jobs, parser.jobs.map(({name}) => name), job) : Executor.getPreviousToWaitFor(jobs, parser.stages, job));
    const isAbsent = (need) => !need.optional && !need.project && !need.pipeline && !jobs.some((job) => job.baseName === need.job || job.name === need.job);
    if (jobs.some((job) => job.needs?.some(isAbsent))) return void (run.result = "FAILURE");
    for (const {jobData} of jobs) {
        const inherited = jobData.inherit?.default ?? true;
        for (const key of ["tags", "retry", "timeout"]) {
            if (inherited === true || inherited.includes?.(key)) jobData[key] ??= parser.gitlabData.default?.[key];
        }
    }
    const states = new Map();
    while (states.size < jobs.length) {
        const job = jobs.find((next) => !states.has(next) && waits(next).every((other) => states.has(other) || !jobs.includes(other)));
        const before = waits(job).map((other) => states.get(other));
        if (job.when === "manual" && job.jobData.when === "manual" && job.jobData.allow_failure === undefined) job.allowFailure = true;
        const failed = before.includes("failed");
        const skipped = job.needs && (before.includes("skipped") || before.includes("after failure") || before.includes("unplayed"));
        const starts = {always: true, on_failure: failed && !skipped}[job.when] ?? (!failed && !skipped);
        if (before.includes("blocked") || (job.needs && before.includes("unplayed") && job.when !== "always")) states.set(job, before.includes("blocked") ? "blocked" : "unplayed");
        else if (!starts) states.set(job, failed ? "after failure" : "skipped");
        else if (job.when === "manual" && !run.approve) states.set(job, job.allowFailure ? "unplayed" : "blocked");
        else states.set(job, await start(job));
    }
    const ends = [...states.values()];
    run.result = ends.includes("failed") ? "FAILURE" : ends.includes("blocked") ? "BLOCKED" : jobs.length ? "SUCCESS" : "NOT_BUILT";
};

async function start(job) {
    if (job.trigger && !job.trigger.include) {
        run.steps.push({step: "trigger", arguments: job.trigger, job: job.name, label: ""});
        return "passed";
    }
    await job.start();
    const failed = job.trigger ? job.trigger.strategy && run.result === "FAILURE" : job.preScriptsExitCode;
    return failed && !job.allowFailure ? "failed" : "passed";
}

async function serve(request) {
    const cwd = path.join(request.run, "project");
    run = {...request, tracked: files(cwd), result: "NOT_BUILT", jobs: {}, steps: [], artifacts: [], log: ""};
    const merging = run.event === "merge_request_event";
    const variables = {
        CI_PIPELINE_SOURCE: run.event,
        CI_COMMIT_MESSAGE: run.message,
        CI_COMMIT_TITLE: run.message.split("\n")[0],
        ...(run.tag && {CI_COMMIT_TAG: run.tag}),
        ...(merging && {CI_MERGE_REQUEST_IID: "7", CI_MERGE_REQUEST_ID: "7", CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: run.branch, CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main"}),
        ...run.site,
        ...run.secrets,
        ...run.parameters,
    };
    const write = (text) => (run.log += text);
    const streams = {stdout: write, stderr: write, memoStdout: write, memoStderr: write, flush() {}};
    process.chdir(cwd);
    await handler({
        file: run.entry,
        variable: Object.entries(variables).map(([name, value]) => `${name}=${value}`),
        unsetVariable: run.tag || merging ? ["CI_COMMIT_BRANCH"] : [],
        ignorePredefinedVars: Object.keys(variables),
        shellIsolation: true,
        forceShellExecutor: true,
        artifactsToSource: false,
    }, streams, []);
    const {result, jobs, steps, artifacts, log} = run;
    return {result, jobs, steps, artifacts, log};
}

Object.defineProperty(Job.prototype, "services", {get: () => []});
globalThis.fetch = () => Promise.reject(new Error("Only local includes can be run"));
for await (const line of readline.createInterface({input: process.stdin})) {
    const answer = await serve(JSON.parse(line)).catch((error) => ({refused: error.code === "ERR_ASSERTION" ? error.message : error.stack}));
    process.chdir("/");
    console.log(JSON.stringify(answer));
}
process.exit();
