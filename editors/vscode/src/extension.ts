import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const settings = workspace.getConfiguration("spicekit");
  client = new LanguageClient(
    "spicekit",
    "Spicekit",
    {
      command: settings.get<string>("path", "spice"),
      args: ["lsp", ...settings.get<string[]>("arguments", [])],
    },
    {
      documentSelector: [
        { scheme: "file", language: "rust" },
        // VS Code knows no TOML without another extension, so these files go by name.
        { scheme: "file", pattern: "**/application*.toml" },
      ],
    },
  );
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
