// The project pages' behaviour.
import "./board.js";
import "./brief.js";
