// How jco bundles a policy project into the one module that a component holds.

import { isBuiltin, SourceMap } from "node:module";

// Left to itself, jco serves Node's modules and globals by adding imports to the WIT files. No host
// could then load this build, or any later one.
const withoutNode = {
  name: "checkrein",
  options: (options) => ({ ...options, transform: { ...options.transform, inject: {} } }),
  resolveId(source, importer) {
    if (isBuiltin(source)) {
      this.error(
        `${importer} imports ${source}, but a policy does not run on Node. ` +
          "Use a web API, or a package that works in a browser.",
      );
    }
  },
};

// The engine knows only the bundle's lines. This appends a table of where each came from, with
// which src/component/failure.ts rewrites a stack. Packages are left out, to keep the table small.
const sourceLines = {
  name: "checkrein-source-lines",
  generateBundle(_options, bundle) {
    for (const chunk of Object.values(bundle).filter(({ type }) => type === "chunk")) {
      // jco takes no output but the code.
      delete bundle[chunk.sourcemapFileName];
      const map = new SourceMap(chunk.map);
      const table = {};
      for (const [index, text] of chunk.code.split("\n").entries()) {
        const { generatedLine, originalSource, originalLine } = map.findEntry(index, text.length);
        if (generatedLine === index && !originalSource.includes("node_modules")) {
          table[index + 1] = `${originalSource}:${originalLine + 1}`;
        }
      }
      chunk.code += `\nglobalThis.checkreinSourceLines = ${JSON.stringify(table)};\n`;
    }
  },
};

export default {
  external: [/^checkrein:plugin\//],
  plugins: [withoutNode, sourceLines],
  transform: { target: "es2023" },
  // Paths are given from the project's folder, in which the build runs.
  output: { sourcemap: "hidden", dir: process.cwd() },
};
