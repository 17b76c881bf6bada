// A resumed conversation would work in the folder where it began. This OpenCode plugin stops it.
export default async (project) => ({
  "chat.message": async () => {
    if (project.directory !== process.cwd()) throw new Error("Session not found in this folder.");
  },
});
