import path from "node:path";

export const SCHEMA_FILE = path.resolve(import.meta.dirname, "../../../schema.graphql");
