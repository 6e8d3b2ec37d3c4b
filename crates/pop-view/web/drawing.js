// The drawing code that the audit's page has too. The server answers this path as well.

export * from "../../pop-report/src/render/assets/drawing.js";
