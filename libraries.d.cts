type AjvModule = { default: typeof import("ajv").Ajv };

export function ajv(): AjvModule;
export function ajv2019(): AjvModule;
export function ajv2020(): AjvModule;
export function ajvFormats(): (ajv: import("ajv").Ajv) => void;
export function crossSpawn(): typeof import("node:child_process").spawn;
export function levenshtein(): typeof import("fastest-levenshtein");
export function tinyglobby(): typeof import("tinyglobby");
