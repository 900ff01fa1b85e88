// All tests of a single node, which share one browser.
import "./start.js";
import "./query.js";
import "./plan.js";
import "./data.js";
import "./streams.js";
import "./login.js";
