export const valuesOf = (flag, args) => args.filter((_, index) => args[index - 1] === flag);
