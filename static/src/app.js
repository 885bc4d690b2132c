// Every page works without this script. It keeps pages live, and saves them a reload.
// This one is first, to see the page as the server wrote it.
import "./regions.js";
import "./copy.js";
import "./fold.js";
import "./forms.js";
import "./filters.js";
import "./composer.js";
import "./inbox.js";
import "./keys.js";
import "./live.js";
import "./moderation.js";
import "./board.js";
import "./brief.js";
import "./reading.js";
import "./scroll.js";
import "./chosen.js";
import "./ticks.js";
import "./signed-out.js";
import "./steady.js";
import "./theme.js";
import "./time.js";
import "./notifications.js";
import "./looking.js";
import "./title.js";
import "./unsaved.js";
import "./upload.js";
