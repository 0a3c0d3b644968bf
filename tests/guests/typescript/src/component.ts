import { component } from "#checkrein/component";

import project from "../package.json" with { type: "json" };
import { act, fail, hide, keep } from "./acting.ts";
import { consult, fetchPage } from "./calling.ts";
import { read } from "./reading.ts";

export const { judge, migration } = component(project.version, [read, act, hide, keep, fail, consult, fetchPage]);
