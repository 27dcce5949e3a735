// Starts `cilint lsp`. The server itself tells pipelines from other Groovy and YAML files.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const LANGUAGES = ["groovy", "jenkinsfile", "yaml", "gitlab-ci"];
let client;

exports.activate = () => {
  const command = vscode.workspace.getConfiguration("cilint").get("path");
  const documentSelector = LANGUAGES.map((language) => ({ scheme: "file", language }));
  client = new LanguageClient("cilint", "cilint", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
