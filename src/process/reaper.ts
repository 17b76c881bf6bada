// The program that the watchdog runs once its host has been killed.
import { clearLeftovers } from "./leftovers.ts";

clearLeftovers(process.argv[1] as string, process.argv[2] as string);
