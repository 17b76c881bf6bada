import { render } from "preact";
import { connect } from "./api.ts";
import { App } from "./app.tsx";

render(<App setup={await connect()} />, document.body);
