require("./use.cjs")(require("logkeel-node"), process.argv[2]);
