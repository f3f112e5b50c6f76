// One IAM simulation for each line of input. iam-simulate is AGPL, so it stays a separate process.
import { createInterface } from "node:readline";
import { runSimulation } from "@cloud-copilot/iam-simulate";

for await (const line of createInterface({ input: process.stdin })) {
  const simulation = { serviceControlPolicies: [], resourceControlPolicies: [], ...JSON.parse(line) };
  const outcome = await runSimulation(simulation, {});
  const { overallResult, errors } = outcome;
  console.log(JSON.stringify({ overallResult, errors, ignored: outcome.result?.ignoredContextKeys }));
}
