export type * from "../api/answers.js";
export type { AnswerOf, Path } from "../api/routes.js";
