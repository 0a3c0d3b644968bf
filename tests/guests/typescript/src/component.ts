import { component } from "#checkrein/component";

import project from "../package.json" with { type: "json" };
import { act, fail, hide, keep, team } from "./acting.ts";
import { consult, fetchPage } from "./calling.ts";
import { read } from "./reading.ts";

export const { judge, migration } = component(project.version, [read, act, team, hide, keep, fail, consult, fetchPage]);
