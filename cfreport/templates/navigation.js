// The report holds the pages of its series and jobs too. An address such as #series=rebar shows one.

const reportTitle = [document.title, byId("title").textContent, byId("subtitle").firstChild];
let overviewScroll = 0;

function navigate() {
  const [[kind, name] = []] = new URLSearchParams(location.hash.slice(1));
  const holder = ["series", "job"].includes(kind) && document.querySelector(`[data-${kind}="${CSS.escape(name)}"]`);
  const page = holder && readPage(holder.dataset.page);
  const wasOverview = !byId("overview").hidden;
  if (wasOverview) overviewScroll = scrollY;
  byId("overview").hidden = Boolean(page);
  byId("back").hidden = !page;
  document.title = page ? page.title : reportTitle[0];
  byId("title").textContent = page ? page.title : reportTitle[1];
  byId("subtitle").replaceChildren(page ? page.subtitle && ` · ${page.subtitle}` : reportTitle[2]);
  if (page) {
    drawPage(byId("page"), page);
    scrollTo(0, 0);
    byId("title").focus();
  } else {
    byId("page").replaceChildren();
    restore(history.state);
    remember();
    if (!wasOverview) scrollTo(0, overviewScroll);
  }
}

addEventListener("hashchange", navigate);
navigate();
