package ui

// Icon is the name of a Lucide icon. static/icons.sh builds the sprite from this list.
type Icon string

// The icons in use.
const (
	IconAgent    Icon = "bot"
	IconAlert    Icon = "circle-alert"
	IconBack     Icon = "chevron-left"
	IconActivity Icon = "history"
	IconBlock    Icon = "ban"
	IconChannel  Icon = "hash"
	IconConnect  Icon = "plug"
	IconDownload Icon = "download"
	IconReply    Icon = "reply"
	IconStart    Icon = "play"
	IconStop     Icon = "pause"
	IconCheck    Icon = "check"
	IconCopy     Icon = "copy"
	IconDark     Icon = "moon"
	IconEdit     Icon = "pencil"
	IconForward  Icon = "chevron-right"
	IconHome     Icon = "house"
	IconInfo     Icon = "info"
	IconKey      Icon = "key-round"
	IconLight    Icon = "sun"
	IconMenu     Icon = "menu"
	IconMessages Icon = "message-square"
	IconOffline  Icon = "cloud-off"
	IconPlus     Icon = "plus"
	IconProject  Icon = "folder-kanban"
	IconReport   Icon = "flag"
	IconSearch   Icon = "search"
	IconSettings Icon = "settings"
	IconShield   Icon = "shield"
	IconSignOut  Icon = "log-out"
	IconSystem   Icon = "monitor"
	IconTrash    Icon = "trash-2"
)
