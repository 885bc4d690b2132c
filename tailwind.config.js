// Each colour is a variable that static/src/base.css sets for both themes.
const colours = ["page", "side", "raised", "hover", "line", "edge", "ink", "muted", "accent", "solid", "ok", "warn", "danger"];

export default {
  content: ["./views/**/*.templ", "./services/**/*.templ"],
  theme: {
    extend: {
      fontFamily: { sans: ["system-ui", "sans-serif"] },
      colors: Object.fromEntries(colours.map((name) => [name, `var(--${name})`])),
    },
  },
};
