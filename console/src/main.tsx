import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/tables.css";
import "./styles/query.css";
import "./styles/editor.css";
import "./styles/diagram.css";
import "./styles/pages.css";

import { render } from "preact";
import { Gate } from "./gate";
import { applyTheme, savedTheme } from "./theme";

applyTheme(savedTheme());
render(<Gate />, document.getElementById("root") ?? document.body);
