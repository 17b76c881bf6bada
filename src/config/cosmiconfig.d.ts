declare module "cosmiconfig/dist/Explorer.js" {
  export class Explorer {
    constructor(options: {
      moduleName: string;
      searchStrategy: "none";
      searchPlaces: string[];
      loaders: Record<string, (path: string, text: string) => unknown>;
      transform: (result: unknown) => unknown;
    });
    search(from: string): Promise<{ filepath: string } | null>;
  }
}
