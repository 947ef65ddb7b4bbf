// A scratch project with its own home, PATH and agent, and the `ap` under test.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const AP = process.env.AP ?? "";
const GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
const TOOLS = ["sh", "cat", "grep", "sleep"];

export class Stage {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ap-browser-")));
  options = {
    cwd: join(this.root, "project"),
    env: { HOME: join(this.root, "home"), PATH: join(this.root, "bin") },
  };
  /** @type {import("node:child_process").ChildProcess | undefined} */
  server;

  constructor() {
    const agent = this.write(
      "agent.sh",
      fs.readFileSync(new URL("agent.sh", import.meta.url), "utf8"),
    );
    const command = ["sh", agent, dirname(this.write("released/.keep", ""))];
    this.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    this.write(
      "home/.ap/config.toml",
      `agent = "scripted"
       schedule.auto = false
       agents.scripted = { kind = "command", command = ${JSON.stringify(command)} }`,
    );
    fs.mkdirSync(this.options.env.PATH);
    fs.symlinkSync(GIT, join(this.options.env.PATH, "git"));
    for (const tool of TOOLS) fs.symlinkSync(`/bin/${tool}`, join(this.options.env.PATH, tool));
    this.write("project/README.md", "A project\n");
    for (const args of [
      ["init", "-qb", "main"],
      ["add", "."],
      ["commit", "-qm", "Begin"],
    ]) {
      this.git(...args);
    }
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    const path = join(this.root, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
    return path;
  }

  /** @param {string[]} args */
  ap(...args) {
    return spawnSync(AP, args, { ...this.options, encoding: "utf8" });
  }

  /**
   * Starts a run that waits for approval.
   * @param {Record<string, string>} titles By task id.
   * @param {object} fields Of every task.
   */
  propose(titles, fields = {}) {
    const tasks = Object.entries(titles).map(([id, title]) => ({
      id,
      title,
      criteria: ["It exists"],
      ...fields,
    }));
    const plan = this.write("plan.json", JSON.stringify({ name: "Paint the shed", tasks }));
    const { status, stderr } = this.ap("setup", "--plan", plan);
    if (status !== 3) throw new Error(stderr);
  }

  /**
   * Lets a task's Implementer finish.
   * @param {string} task
   */
  release(task) {
    this.write(`released/${task}`, "");
  }

  /**
   * Has a role run these lines from now on. They get its prompt on standard input.
   * @param {string} role
   * @param {string} script
   */
  script(role, script) {
    this.write(`released/as-${role}`, script);
  }

  /** @param {string[]} args */
  git(...args) {
    return execFileSync(GIT, args, { ...this.options, encoding: "utf8" });
  }

  status() {
    return JSON.parse(this.ap("status", "--json").stdout);
  }

  /** Starts the dashboard, and gives the link in its first line. */
  async serve(port = "0") {
    const server = spawn(AP, ["serve", "--port", port], {
      ...this.options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.server = server;
    for await (const line of createInterface(server.stdout))
      return new URL(line.slice(line.indexOf("http")));
    throw new Error("the dashboard did not start");
  }

  deleteToken() {
    fs.rmSync(join(this.root, "home/.ap/secrets/dashboard-token"));
  }

  async stopServing() {
    if (this.server?.kill()) await once(this.server, "exit");
  }

  async close() {
    await this.stopServing();
    this.ap("kill");
    fs.rmSync(this.root, { recursive: true, maxRetries: 5 });
  }
}
