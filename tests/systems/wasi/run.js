// usage: node run.js PROGRAM. Runs a test program that was built for wasm32-wasi.
const { WASI } = require("node:wasi");
const program = new WebAssembly.Module(require("node:fs").readFileSync(process.argv[2]));

function run(variables) {
  const wasi = new WASI({
    version: "preview1", args: ["test"], env: { ...process.env, ...variables }, returnOnExit: true,
  });
  const run_instance = (body, argument) => run({ TEST_CHILD: `${body} ${argument}` });
  const imports = { wasi_snapshot_preview1: wasi.wasiImport, env: { run_instance } };
  try {
    return wasi.start(new WebAssembly.Instance(program, imports)) ?? 0;
  } catch (trap) {
    console.error(trap);
    return 1;
  }
}

process.exitCode = run({});
