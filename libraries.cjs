// Libraries that load on first use, by calls that an application's bundler can follow.
// An `import` would load each at start-up, and `createRequire` would hide it from the bundler.
exports.ajv = () => require("ajv");
exports.ajv2019 = () => require("ajv/dist/2019.js");
exports.ajv2020 = () => require("ajv/dist/2020.js");
exports.ajvFormats = () => require("ajv-formats");
exports.crossSpawn = () => require("cross-spawn");
exports.levenshtein = () => require("fastest-levenshtein");
exports.tinyglobby = () => require("tinyglobby");
