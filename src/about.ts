// What a front end may say of Reins itself, without loading the rest.

export { OPTION_SCHEMAS, VERSION } from "./spec/builtin.gen.ts";
