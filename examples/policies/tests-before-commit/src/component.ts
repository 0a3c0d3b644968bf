import { component } from "#checkrein/component";

import project from "../package.json" with { type: "json" };
import { testsBeforeCommit } from "./policy.ts";

export const { judge, migration } = component(project.version, [testsBeforeCommit]);
